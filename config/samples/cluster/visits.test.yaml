# Cases for visits.yaml.
cases:
  - name: a visit that comes after its minute has closed is left out
    input:
      visits:
        - {time: "2026-01-01T00:00:10Z", page: /docs}
        - {time: "2026-01-01T00:01:05Z", page: /docs}
        - {time: "2026-01-01T00:00:20Z", page: /docs}
    ignore: [window_end]
    expect:
      out:
        - {page: /docs, window_start: "2026-01-01T00:00:00Z", visits: 1}
        - {page: /docs, window_start: "2026-01-01T00:01:00Z", visits: 1}
