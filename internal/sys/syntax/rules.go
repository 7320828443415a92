package syntax

import "github.com/git-jin/git-jin/internal/sys/lazy"

// tableFunctions are those that compute rows from their arguments alone.
var tableFunctions = []string{"range", "generate_series", "unnest", "json_each", "json_tree", "repeat", "repeat_row"}

// listAggregates run the aggregate that an argument names.
var listAggregates = []string{"list_aggregate", "list_aggr", "array_aggregate", "array_aggr", "aggregate"}

// catalogFunctions are scalar, and look into the catalog.
var catalogFunctions = []string{"json_serialize_plan", "pg_get_viewdef", "pg_get_constraintdef", "get_block_size", "format_type"}

// reachesOut finds a statement that touches a file or a setting. It only picks the type of an error.
var reachesOut = lazy.Regexp(`(?im)(^|;)\s*(copy|attach|detach|export|import|install|load|set|reset|pragma|call)\b`)

const (
	catalogHint = "a model reads source tables, models, note_registry and bookmark_registry"
	clockHint   = "put the date under vars in pipeline.yml, as as_of, and write date '{{ var(\"as_of\") }}'; " +
		"in a dbt project the var alone is enough"
	randomHint  = "derive it from the row: hash(id) to pick rows, md5(id) for a key"
	numberHint  = "use row_number() over (order by …)"
	settingHint = "write the value out, or put it under vars in pipeline.yml"
)

// unstableFunctions give another result for the same arguments, each with what
// to use instead. A test holds the list against duckdb_functions(), which is too slow to ask on every run.
var unstableFunctions = map[string]string{
	"now": clockHint, "today": clockHint, "current_date": clockHint, "ago": clockHint, "transaction_timestamp": clockHint,
	"get_current_time": clockHint, "get_current_timestamp": clockHint, "current_localtime": clockHint, "current_localtimestamp": clockHint,
	"pg_conf_load_time": clockHint, "pg_postmaster_start_time": clockHint,

	"random": randomHint, "setseed": randomHint, "uuid": randomHint, "uuidv4": randomHint, "uuidv7": randomHint, "gen_random_uuid": randomHint,
	"reservoir_quantile": "use quantile_cont or quantile_disc",

	"nextval": numberHint, "currval": numberHint,

	"current_setting": settingHint, "getvariable": settingHint, "getenv": settingHint, "version": settingHint,
	"current_catalog": settingHint, "current_database": settingHint, "current_schema": settingHint, "current_schemas": settingHint,
	"in_search_path": settingHint, "current_query": settingHint, "current_query_id": settingHint, "current_connection_id": settingHint,
	"current_transaction_id": settingHint, "txid_current": settingHint,

	"stats": "remove it", "vector_type": "remove it", "sleep_ms": "remove it", "pg_sleep": "remove it", "write_log": "remove it",
}

// unstableKeywords are calls without brackets, which the parser takes for columns.
var unstableKeywords = map[string]string{
	"current_date": clockHint, "current_time": clockHint, "current_timestamp": clockHint, "localtime": clockHint, "localtimestamp": clockHint,
	"current_catalog": settingHint, "current_schema": settingHint,
}
