schema_version: 1
role: publisher
seams:
  - id: ward_costs
    endpoints: [exports/ward_costs.parquet]
    manifest: exports/ward_costs.manifest.json
reads:
  - id: costs
    seam: ward_costs
    repo: ../../finance/afs
    schema_versions: [ward_costs.v1]
snapshots:
  - id: ranking
    model: gold_ranking
    folder: public/ranking
    order_by: [cost desc, ward]
    rows_per_tile: 2
    schema_version: ranking.v1
