format_version: '2.0'
input_files: ['c.defs', '*.tst']
properties:
  - property_file: ../unreach-call.prp
    expected_verdict: true
  - { property_file: termination.prp, expected_verdict: false }
