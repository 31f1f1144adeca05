package azure

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/stretchr/testify/assert"
)

func TestEachAuthorityHasItsCloud(t *testing.T) {
	for authority, want := range map[string]cloud.Configuration{
		"": cloud.AzurePublic,
		cloud.AzureGovernment.ActiveDirectoryAuthorityHost: cloud.AzureGovernment,
		"https://login.chinacloudapi.cn/":                  cloud.AzureChina,
		"https://login.partner.microsoftonline.cn":         cloud.AzureChina,
	} {
		assert.Equal(t, want, cloudOf(authority), authority)
	}
}
