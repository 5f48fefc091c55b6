# Written by corbel's address planner. Commit it: without it, ranges move.
apiVersion: corbel.dev/v1
kind: AddressPlan
allocations:
  nodes:
    ranges:
      - 10.10.20.0/24
  pods:
    ipv4Block: 24
    ranges:
      - 10.42.0.0/16
  services:
    ranges:
      - 10.43.0.0/16
  team-a/load-balancers:
    ranges:
      - 10.10.20.64/28
  team-a/pods:
    ipv4Block: 27
    ranges:
      - 10.20.0.0/23
  team-b/load-balancers:
    ranges:
      - 10.10.20.80/29
  team-b/pods:
    ipv4Block: 27
    ranges:
      - 10.20.2.0/23
  team-d/load-balancers:
    ranges:
      - 10.10.20.88/31
