# Cases for clicks.yaml.
cases:
  - name: only the three busiest pages are written
    ignore: [window_start, window_end]
    input:
      clicks:
        - &a {time: "2026-01-01T00:00:01Z", page: /a, visitor: 1}
        - *a
        - *a
        - {<<: *a, visitor: 2}
        - &b {<<: *a, page: /b}
        - *b
        - *b
        - &c {<<: *a, page: /c}
        - *c
        - {<<: *a, page: /d}
    expect:
      out:
        - {page: /a, views: 4, visitors: 2, rank: 1}
        - {page: /b, views: 3, visitors: 1, rank: 2}
        - {page: /c, views: 2, visitors: 1, rank: 3}
