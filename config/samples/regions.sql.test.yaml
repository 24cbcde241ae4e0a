# Cases for regions.sql.
variables: {host: db, port: 5432, database: bank, user: weir, password: secret}
cases:
  - name: a region goes with its last account
    steps:
      - input:
          branches: [{id: 1, region: north}, {id: 2, region: south}]
          accounts: [{id: 1, branch: 1, balance: 100}, {id: 2, branch: 2, balance: 30}]
      - expect:
          regions: [{region: north, total: 100, accounts: 1}, {region: south, total: 30, accounts: 1}]
      - input:
          accounts: [{id: 2, branch: 1, balance: 35}]
    expect:
      regions: [{region: north, total: 135, accounts: 2}]
