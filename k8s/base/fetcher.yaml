# The Deployments, one for each egress IP, come from generate_fetchers.py.
# They have no disruption budget: an evicted fetcher cannot start on another node, so a budget
# would never let its neighbour go.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fetcher
