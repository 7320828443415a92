schema_version: 1
reads:
  - id: ranking
    snapshot: public/ranking
    repo: ../../portal/afs
    schema_versions: [ranking.v1]
