package cli

var shippedProviders []string
