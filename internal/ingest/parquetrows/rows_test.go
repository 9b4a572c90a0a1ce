package parquetrows

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func readAll(file []byte) (objects []string, err error) {
	rows, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		object, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return objects, err
		}
		objects = append(objects, string(object))
	}
}

func TestValues(t *testing.T) {
	fixed := func(b ...byte) parquet.Value { return parquet.FixedLenByteArrayValue(b) }
	text := func(s string) parquet.Value { return parquet.ByteArrayValue([]byte(s)) }
	for _, c := range []struct {
		node  parquet.Node
		value parquet.Value
		want  string
	}{
		{parquet.Leaf(parquet.BooleanType), parquet.BooleanValue(true), "true"},
		{parquet.Int(8), parquet.Int32Value(-3), "-3"},
		{parquet.Uint(32), parquet.Int32Value(-1), "4294967295"},
		{parquet.Uint(64), parquet.Int64Value(-1), "18446744073709551615"},
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(1.1), "1.1"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(12345678901), "12345678901"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(math.NaN()), `"NaN"`},
		{parquet.Decimal(2, 9, parquet.Int32Type), parquet.Int32Value(-5), "-0.05"},
		{parquet.Decimal(0, 18, parquet.Int64Type), parquet.Int64Value(120), "120"},
		{parquet.Decimal(1, 4, parquet.FixedLenByteArrayType(2)), fixed(0xff, 0x00), "-25.6"},
		{parquet.Decimal(3, 20, parquet.FixedLenByteArrayType(9)), fixed(1, 0, 0, 0, 0, 0, 0, 0, 1), "18446744073709551.617"},
		{parquet.Date(), parquet.Int32Value(-1), `"1969-12-31"`},
		{parquet.Time(parquet.Millisecond), parquet.Int32Value(34215250), `"09:30:15.25"`},
		{parquet.Timestamp(parquet.Millisecond), parquet.Int64Value(253402300799000), `"9999-12-31T23:59:59Z"`},
		{parquet.Timestamp(parquet.Microsecond), parquet.Int64Value(-1), `"1969-12-31T23:59:59.999999Z"`},
		{parquet.Timestamp(parquet.Nanosecond), parquet.Int64Value(1), `"1970-01-01T00:00:00.000000001Z"`},
		{parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{705032704, 1, 2451545}), `"2000-01-01T00:00:05Z"`},
		{parquet.UUID(), fixed(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), `"00010203-0405-0607-0809-0a0b0c0d0e0f"`},
		{parquet.String(), text("山\"\\\n\xff"), "\"山\\\"\\\\\\u000a\xff\""},
		{parquet.Leaf(parquet.ByteArrayType), text("a"), `"a"`},
		{parquet.Leaf(parquet.ByteArrayType), text("\xff"), `"\\xff"`},
		{parquet.JSON(), text(`{"a":[1]}`), `{"a":[1]}`},
		{parquet.JSON(), text(`1,"id":2`), `"1,\"id\":2"`},
	} {
		var file bytes.Buffer
		w := parquet.NewWriter(&file, parquet.NewSchema("row", parquet.Group{"v": c.node}))
		if _, err := w.WriteRows([]parquet.Row{{c.value.Level(0, 0, 0)}}); errors.Join(err, w.Close()) != nil {
			t.Fatalf("writing %s failed", c.want)
		}
		if got, err := readAll(file.Bytes()); err != nil || strings.Join(got, "") != `{"v":`+c.want+"}" {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

type job struct {
	At     *string `parquet:"at,optional" json:"at"`
	Skills []int32 `parquet:"skills,list" json:"skills"`
}

type person struct {
	ID     int              `parquet:"id" json:"id"`
	Last   *job             `parquet:"last,optional" json:"last"`
	Jobs   []job            `parquet:"jobs,list" json:"jobs"`
	Bare   []job            `parquet:"bare" json:"bare"`
	Scores map[int32]string `parquet:"scores" json:"scores"`
}

func randomPeople(t *testing.T, n int) ([]person, []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	jobs := func() []job {
		all := make([]job, random.IntN(4))
		for i := range all {
			if all[i].Skills = []int32{1, 2, 3}[:random.IntN(4)]; random.IntN(2) == 0 {
				all[i].At = new(strconv.Itoa(random.Int()))
			}
		}
		return all
	}
	people := make([]person, n)
	for i := range people {
		people[i] = person{ID: i, Jobs: jobs(), Bare: jobs(), Scores: map[int32]string{}}
		if last := jobs(); len(last) > 0 {
			people[i].Last, people[i].Scores[int32(i)] = &last[0], "a"
		}
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, people, parquet.MaxRowsPerRowGroup(700), parquet.PageBufferSize(512), parquet.Compression(&parquet.Snappy)); err != nil {
		t.Fatal(err)
	}
	return people, file.Bytes()
}

func TestNestedRowsMatchTheirJSON(t *testing.T) {
	people, file := randomPeople(t, 2000)
	got, err := readAll(file)
	if err != nil || len(got) != len(people) {
		t.Fatalf("read %d rows: %v", len(got), err)
	}
	for i, p := range people {
		if want, err := json.Marshal(p); err != nil || got[i] != string(want) {
			t.Fatalf("got  %s\nwant %s (%v)", got[i], want, err)
		}
	}
}

func TestRuntimeErrorIsABug(t *testing.T) {
	var err error
	func() {
		defer explain(&err)
		_ = (*Rows)(nil).Done()
	}()
	if text := err.Error(); !strings.Contains(text, "this is a bug") || !strings.Contains(text, "rows_test.go") || strings.Contains(text, "damaged") {
		t.Error(text)
	}
}

func TestDamageNeverDropsRowsInSilence(t *testing.T) {
	people, file := randomPeople(t, 5)
	for at := range file {
		damaged := bytes.Clone(file)
		damaged[at] ^= 4
		if got, err := readAll(damaged); err == nil && len(got) != len(people) {
			t.Errorf("with byte %d of %d changed, read %d rows", at, len(file), len(got))
		}
	}
}
