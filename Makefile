# Keep this to what GNU Make 3.81, the one on macOS, understands.
PREFIX ?= $(HOME)/.local
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test test-servers test-reftable lint bench generate fixture install uninstall dist

build:
	go build -o bin/git-jin ./cmd/git-jin

# The hooks and the printed commands find the fresh binary through PATH.
demo: export PATH := $(CURDIR)/bin:$(PATH)
demo: build
	@[ -d demo ] || git jin init demo --demo >/dev/null
	@git -C demo/afs jin make
	@echo
	@git -C demo/afs jin inspect | grep reconciles
	@echo
	@git -C demo/afs jin query 'from gold_ward_costs order by all limit 8'
	@printf '\nTry next:\n  export PATH="$$PWD/bin:$$PATH"   # or: make install\n  cd demo/afs\n  git jin query                  # the tables\n  git jin trace "select cost from gold_ward_costs order by cost desc limit 1"\n  git jin diff HEAD~2 HEAD~1     # what the March delivery did\n  git jin blame "select sum(cost) from gold_ward_costs"\n  git jin desk                   # the same in a browser\n'
	@git -C demo/afs jin report --out "$(CURDIR)/demo/monthly.html" >/dev/null
	@printf '\nThe monthly report, with its proof, is demo/monthly.html. Open it in a browser.\n'

test:
	go test -timeout 18m ./...

# The same with those of the hosted SIS and of buckets. It needs PostgreSQL 14 or later, and minio.
test-servers:
	go run ./internal/sys/servertest/runtest $(MAKE) test

# The stories of hooks and publishing again, with refs stored as git 3 stores them. It needs git 2.45 or later.
test-reftable:
	GIT_DEFAULT_REF_FORMAT=reftable go test ./cmd/git-jin -count=1 \
		-run 'TestScript/^(hooks|publish|note|reconcile|sync|log|init|clone|pin_git)_'

lint:
	go vet ./...
	$(GOLANGCI_LINT) run

bench: build
	go run ./bench

# Writes docs/pipeline.schema.json and the verbs of docs/reference/commands.md.
generate:
	go test ./afs ./cmd/git-jin -run '^Test(Schema|Reference)IsCurrent$$' -update

# Writes testdata/released/VERSION, the tenant that every later release must open.
fixture: build
	go run ./internal/sys/servertest/runtest packaging/fixture.sh bin/git-jin

install: build
	packaging/install.sh bin/git-jin "$(DESTDIR)$(PREFIX)"
	@[ -n "$(DESTDIR)" ] || packaging/advise.sh "$(PREFIX)"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/git-jin share/doc/git-jin share/man/man1/git-jin.1 share/man/man1/git-jin-*.1 \
		share/bash-completion/completions/git-jin share/zsh/site-functions/_git-jin share/fish/vendor_conf.d/git-jin.fish

dist:
	packaging/dist.sh
