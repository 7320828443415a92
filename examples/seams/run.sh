#!/bin/sh
# Builds one of the examples in a new folder: run.sh chain|gold|snapshot FOLDER
set -eu
example=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${2:?usage: run.sh chain|gold|snapshot FOLDER}"
top=$(cd "$2" && pwd)

# tenant NAME PIN-ARGUMENTS creates a tenant from the folder of that name, pins its input and builds it.
tenant() {
	git jin init "$top/$1" --tenant "$1" >/dev/null
	cp -R "$example/$1/." "$top/$1/afs"
	cd "$top/$1/afs"
	shift
	git jin pin "$@"
	git add --all
	git commit --quiet -m "Pin the input, and add the models"
	git jin make
}

hand_over() {
	git jin export
	git add --all
	git commit --quiet -m Export
}

case $1 in
chain)
	tenant events "$example/deliveries/clicks.csv" --channel shop --purpose "What visitors did in the shop."
	hand_over
	tenant sessions --channel bus --seam events
	hand_over
	tenant summaries --channel bus --seam sessions
	hand_over
	git jin query 'from gold_days order by day'
	;;
gold)
	tenant finance "$example/deliveries/costs.csv" --channel erp --purpose "Costs by ward and day."
	hand_over
	tenant board --channel finance --seam costs
	git jin query 'from gold_total'
	;;
snapshot)
	tenant finance "$example/deliveries/costs.csv" --channel erp --purpose "Costs by ward and day."
	hand_over
	tenant portal --channel finance --seam costs
	hand_over
	git jin verify public/ranking
	tenant press --channel portal --seam ranking
	git jin query 'from portal.ranking'
	;;
*)
	echo "usage: run.sh chain|gold|snapshot FOLDER" >&2
	exit 2
	;;
esac
