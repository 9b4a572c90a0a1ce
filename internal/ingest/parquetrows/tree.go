package parquetrows

import (
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// node is a field of the file's schema, and how to write it.
type node struct {
	name string
	// label is the name in JSON, with its colon.
	label    []byte
	shape    shape
	repeated bool
	// A value with at least this definition level shows that the node is present,
	// and one with exactly this repetition level that it occurs again.
	definition, repetition int
	// The columns below the node run from first up to end.
	first, end int
	children   []*node
	encode     encoder
}

type shape uint8

const (
	object  shape = iota
	leaf          // one column
	wrapper       // stands for its only child, as the outer levels of a list or a map do
	entry         // a key and a value
)

// newNode describes a column or a group, whose columns are numbered from first.
func newNode(c *parquet.Column, first int) *node {
	n := &node{
		name: c.Name(), label: append(appendString(nil, []byte(c.Name())), ':'), repeated: c.Repeated(),
		definition: c.MaxDefinitionLevel(), repetition: c.MaxRepetitionLevel(), first: first, end: first,
	}
	var logical format.LogicalTypeValue
	if t := c.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	if c.Leaf() {
		n.shape = leaf
		n.encode = encoderOf(logical)
		n.end++
		return n
	}
	for _, column := range c.Columns() {
		child := newNode(column, n.end)
		n.children = append(n.children, child)
		n.end = child.end
	}
	if len(n.children) != 1 || !n.children[0].repeated {
		return n
	}
	switch items := n.children[0]; logical.(type) {
	case *format.ListType:
		n.shape = wrapper
		// Older writers repeat the element itself, under one of these names.
		if items.shape == object && len(items.children) == 1 && items.name != "array" && items.name != n.name+"_tuple" {
			items.shape = wrapper
		}
	case *format.MapType:
		n.shape = wrapper
		if len(items.children) == 2 {
			items.shape = entry
		}
	}
	return n
}

func encoderOf(logical format.LogicalTypeValue) encoder {
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType:
		return str
	case *format.JsonType:
		return embedded
	case *format.UUIDType:
		return uuid
	case *format.DecimalType:
		return decimal(int(t.Scale))
	case *format.DateType:
		return date
	case *format.TimeType:
		return moment(t.Unit, clockLayout)
	case *format.TimestampType:
		return moment(t.Unit, time.RFC3339Nano)
	case *format.IntType:
		if !t.IsSigned {
			return unsigned
		}
	}
	return plain
}
