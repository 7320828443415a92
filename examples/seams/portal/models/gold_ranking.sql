select ward, cost from {{ source('finance', 'costs') }}
