# Cases for regions.yaml. Its sources name no primaryKey, so an update gives the whole row before and after.
cases:
  - name: an account that moves takes its balance along
    input:
      branches: [{id: 1, region: north}, {id: 2, region: south}]
      accounts:
        - {id: 1, branch: 1, balance: 100}
        - {id: 2, branch: 1, balance: 30}
        - {_op: -U, id: 2, branch: 1, balance: 30}
        - {_op: +U, id: 2, branch: 2, balance: 30}
    expect:
      out:
        - {region: north, total: 100, accounts: 1}
        - {region: south, total: 30, accounts: 1}
