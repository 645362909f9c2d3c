# The peers that the benchmark runs, beside the programs of the cluster tests.
channels: [conda-forge]
dependencies:
  - kyverno-cli=1.17.1
  - opa
  - time
