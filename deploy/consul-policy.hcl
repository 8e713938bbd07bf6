# What the token in FYKE_CONSUL_TOKEN must be allowed.
service_prefix "fyke-" { policy = "write" }
node_prefix "" { policy = "read" }

# For a fetcher's claim to its egress IP.
key_prefix "fyke/egress/" { policy = "write" }
session_prefix "" { policy = "write" }
