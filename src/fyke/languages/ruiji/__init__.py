"""RuiJi's expressions, and its job files with ## sections."""
