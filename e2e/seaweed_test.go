//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tsute-search/tsute/internal/storage/awsconfig"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freePorts returns ports that differ, because all are held until the last.
func freePorts(t *testing.T, count int) (ports []int) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// awaitReady fails at once if the process ends first.
func (p *process) awaitReady(ready func() bool) {
	p.t.Helper()
	name := filepath.Base(p.cmd.Path)
	eventually(p.t, name+" is ready", func() bool { return !p.running() || ready() })
	if !p.running() {
		p.t.Fatal(name + " exited")
	}
}

// startSeaweed starts an S3 server that checks signatures and has one bucket,
// named "bucket". It points the AWS environment there, and returns its URL.
func startSeaweed(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	identities := filepath.Join(dir, "s3.json")
	must(t, os.WriteFile(identities, fmt.Appendf(nil, `{"identities": [{"name": "test", "actions": ["Admin"],
		"credentials": [{"accessKey": "test", "secretKey": %q}]}]}`, storetest.Secret), 0o600))
	args := append([]string{"server", "-dir=" + dir, "-s3.config=" + identities}, strings.Fields(`
		-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=256
		-volume.max=100 -volume.preStopSeconds=0 -s3 -s3.port.iceberg=0`)...)
	ports := freePorts(t, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	url := fmt.Sprintf("http://127.0.0.1:%d", ports[0])
	storetest.UseEndpoint(t, url)
	config, err := awsconfig.Load(t.Context())
	must(t, err)
	config.RetryMaxAttempts = 1

	client, bucket := s3.NewFromConfig(config), new("bucket")
	write := func() bool {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: new("ready"), Body: strings.NewReader("yes")})
		return err == nil
	}
	weed := startProgram(t, nil, "weed", args...)
	weed.awaitReady(func() bool {
		_, _ = client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: bucket}) // the write shows whether it exists
		return write()
	})
	// Having taken its first write, it stalls or fails all others until it is 15 seconds old.
	weed.awaitReady(write)
	return url
}
