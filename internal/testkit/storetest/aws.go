package storetest

import (
	"os"
	"strings"
	"testing"
)

// Secret is the secret key that UseEndpoint signs with. Its id is "test".
const Secret = "not-a-real-secret"

// UseEndpoint sends every AWS request of a test, and of the processes that it
// starts, to one server. The developer's own account is out of their reach.
func UseEndpoint(t *testing.T, url string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": url, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": Secret,
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
}
