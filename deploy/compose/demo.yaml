# The dashboard under simulated traffic, with no provider and no key:
#
#   docker compose -f compose.yaml -f demo.yaml up --build
services:
  turnmend:
    command: [demo, --stay]
