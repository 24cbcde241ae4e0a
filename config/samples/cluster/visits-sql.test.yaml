# Cases for visits-sql.yaml.
cases:
  - name: a later visit closes the minute
    steps:
      - input:
          visits:
            - {page: 1, seen: "2026-01-01 00:00:10"}
            - {page: 1, seen: "2026-01-01 00:00:50"}
            - {page: 2, seen: "2026-01-01 00:01:02"}
      - expect:
          per_minute: [{page: 1, window_start: "2026-01-01 00:00:00", visits: 2}]
