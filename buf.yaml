version: v2
modules:
  - path: schema
lint:
  use:
    - BASIC
