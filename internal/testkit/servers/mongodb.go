package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// MongoDB is a replica set of one member, or of two with a standby.
var MongoDB = &Kind{
	Name: "mongodb", PasswordVariable: "MONGODB_PASSWORD", parameters: "authSource=admin",
	create: createMongo, serve: serveMongo, ready: readyMongo, run: runMongo, dropLog: overrunOplog,
	createStandby: createMongo, promote: promoteMongo,
	tls: func(file string) []string {
		return []string{"--tlsMode=allowTLS", "--tlsCertificateKeyFile=" + file, "--tlsCAFile=" + file, "--tlsAllowConnectionsWithoutCertificates"}
	},
	stop: syscall.SIGTERM, abort: syscall.SIGKILL,
}

// createMongo writes the key without which a replica set takes no passwords.
func createMongo(_ context.Context, s *Server) error {
	return errors.Join(os.Mkdir(s.path("data"), 0o700), os.WriteFile(s.path("key"), []byte("onlyForTests"), 0o600))
}

func serveMongo(s *Server) *exec.Cmd {
	cmd := exec.Command("mongod", "--dbpath", s.path("data"), "--bind_ip", host, "--port", s.Port, "--nounixsocket",
		"--replSet", "rs", "--oplogSize", "1", "--keyFile", s.path("key"), "--wiredTigerCacheSizeGB", "2", "--quiet",
		"--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0", "--setParameter", "diagnosticDataCollectionEnabled=false",
		"--setParameter", "enableTestCommands=true")
	cmd.SysProcAttr = attributes(false)
	return cmd
}

// readyMongo takes the next step from a new server to a primary with a user.
// Until there is a user, a local client may take these steps without one.
func readyMongo(ctx context.Context, s *Server) error {
	if s.primary != nil {
		return joinReplicaSet(ctx, s)
	}
	client, err := connectMongo(s.url(nil))
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // nothing is pending
	var hello struct {
		Set     string `bson:"setName"`
		Hosts   []string
		Primary bool `bson:"isWritablePrimary"`
	}
	admin := client.Database("admin")
	if err := admin.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil {
		return err
	}
	if hello.Set == "" {
		err = mongoCommand(ctx, admin, fmt.Sprintf(`{"replSetInitiate": {"_id": "rs", "members": [{"_id": 0, "host": %q}]}}`, s.Address()))
	}
	// Once there is a standby, this member may come back as a secondary.
	if !hello.Primary && len(hello.Hosts) < 2 {
		return errors.Join(errors.New("not yet primary"), err)
	}
	err = mongoCommand(ctx, admin, fmt.Sprintf(`{"createUser": %q, "pwd": %q, "roles": ["root"]}`, User, Password))
	if failure := runMongo(ctx, s, []string{`{"listCollections": 1}`}); failure != nil {
		return errors.Join(err, failure)
	}
	return nil
}

func connectMongo(url string) (*mongo.Client, error) {
	return mongo.Connect(options.Client().ApplyURI(url).SetDirect(true).SetServerSelectionTimeout(10 * time.Second))
}

func runMongo(ctx context.Context, s *Server, statements []string) error {
	client, err := connectMongo(s.URLWithPassword())
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // nothing is pending
	for _, statement := range statements {
		if err := mongoCommand(ctx, client.Database(Database), statement); err != nil {
			return err
		}
	}
	return nil
}

func mongoCommand(ctx context.Context, db *mongo.Database, text string) error {
	var command bson.D
	if err := bson.UnmarshalExtJSON([]byte(text), false, &command); err != nil {
		return err
	}
	return db.RunCommand(ctx, command).Err()
}

// overrunOplog writes until the oplog, which is cut only at checkpoints, starts
// later than it ended.
func overrunOplog(ctx context.Context, s *Server) error {
	client, err := connectMongo(s.URLWithPassword())
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // nothing is pending
	var newest, oldest struct {
		Time bson.Timestamp `bson:"ts"`
	}
	oplog := client.Database("local").Collection("oplog.rs")
	if err := oplog.FindOne(ctx, bson.M{}, options.FindOne().SetSort(bson.M{"$natural": -1})).Decode(&newest); err != nil {
		return err
	}
	return s.keepTrying(ctx, func(ctx context.Context) error {
		_, err := client.Database("filler").Collection("filler").InsertOne(ctx, bson.M{"bytes": make([]byte, 1<<20)})
		err = errors.Join(err, client.Database("admin").RunCommand(ctx, bson.M{"fsync": 1}).Err(),
			oplog.FindOne(ctx, bson.M{}).Decode(&oldest))
		if err == nil && !oldest.Time.After(newest.Time) {
			return errors.New("the oplog still has its old entries")
		}
		return err
	})
}
