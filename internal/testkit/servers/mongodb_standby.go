package servers

import (
	"context"
	"errors"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// replicaSet is the part of a replica set's configuration that the tests set.
type replicaSet struct {
	Name     string   `bson:"_id"`
	Version  int      `bson:"version"`
	Members  []member `bson:"members"`
	Settings bson.M   `bson:"settings"`
}

type member struct {
	ID   int    `bson:"_id"`
	Host string `bson:"host"`
}

// administer runs a command in the admin database, and decodes the reply.
func administer(ctx context.Context, s *Server, command, reply any) error {
	client, err := connectMongo(s.URLWithPassword())
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // nothing is pending
	return client.Database("admin").RunCommand(ctx, command).Decode(reply)
}

// reconfigure gives a server's replica set the members that edit returns. With force it needs no primary.
func reconfigure(ctx context.Context, s *Server, force bool, edit func([]member) []member) error {
	var reply struct{ Config replicaSet }
	if err := administer(ctx, s, bson.M{"replSetGetConfig": 1}, &reply); err != nil {
		return err
	}
	set := reply.Config
	set.Version++
	// Members learn of each other by heartbeats, which by default are two seconds apart.
	set.Settings["heartbeatIntervalMillis"] = 200
	set.Members = edit(slices.Clone(set.Members))
	if slices.Equal(set.Members, reply.Config.Members) {
		return nil
	}
	return administer(ctx, s, bson.D{{Key: "replSetReconfig", Value: set}, {Key: "force", Value: force}}, new(bson.M))
}

// joinReplicaSet takes the next step from a new server to a member that votes. From then on, a
// write is acknowledged only once both members have it.
func joinReplicaSet(ctx context.Context, s *Server) error {
	if s.primary.running.Err() == nil {
		err := reconfigure(ctx, s.primary, false, func(members []member) []member {
			if slices.ContainsFunc(members, func(m member) bool { return m.Host == s.Address() }) {
				return members
			}
			return append(members, member{members[len(members)-1].ID + 1, s.Address()})
		})
		if err != nil {
			return err
		}
	}
	var status struct {
		Voters  int   `bson:"votingMembersCount"`
		State   int   `bson:"myState"`
		Members []any `bson:"members"`
	}
	const primary, secondary = 1, 2
	err := administer(ctx, s, bson.M{"replSetGetStatus": 1}, &status)
	if err == nil && (status.Voters < len(status.Members) || status.State != primary && status.State != secondary) {
		return errors.New("not yet a member that votes")
	}
	return err
}

// promoteMongo calls an election, which a standby wins only once it has caught up with a running
// primary. It takes the old primary out of the set, since one vote of two would be no majority.
func promoteMongo(ctx context.Context, s *Server) error {
	withoutPrimary := func(members []member) []member {
		return slices.DeleteFunc(members, func(m member) bool { return m.Host == s.primary.Address() })
	}
	return s.keepTrying(ctx, func(ctx context.Context) error {
		var hello struct {
			Primary bool `bson:"isWritablePrimary"`
		}
		if err := administer(ctx, s, bson.M{"hello": 1}, &hello); err != nil {
			return err
		}
		hasStopped := s.primary.running.Err() != nil
		if hasStopped || hello.Primary {
			if err := reconfigure(ctx, s, hasStopped, withoutPrimary); err != nil || hello.Primary {
				return err
			}
		}
		return errors.Join(errors.New("not yet primary"), administer(ctx, s, bson.M{"replSetStepUp": 1}, new(bson.M)))
	})
}
