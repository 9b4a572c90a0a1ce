package mysql

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// binlogPosition is written as binlog.000007:1234@1-1772357415.
type binlogPosition struct {
	file   string
	offset uint32
	// origin is the id of the server that began the file and the time, and on MySQL
	// then its UUID. Another server has files of the same names, and so has this one
	// after a reset.
	origin string
}

func (p binlogPosition) String() string { return fmt.Sprintf("%s:%d@%s", p.file, p.offset, p.origin) }

func (p binlogPosition) reaches(q binlogPosition) bool {
	// The number in a file's name may outgrow its padding.
	return cmp.Or(cmp.Compare(len(p.file), len(q.file)), cmp.Compare(p.file, q.file), cmp.Compare(p.offset, q.offset)) >= 0
}

func parseBinlogPosition(position string) (p binlogPosition, err error) {
	colon := strings.LastIndexByte(position, ':')
	digits, origin, _ := strings.Cut(position[colon+1:], "@")
	offset, err := strconv.ParseUint(digits, 10, 32)
	if colon < 1 || err != nil {
		return p, cdc.ForeignPosition(position)
	}
	return binlogPosition{position[:colon], uint32(offset), origin}, nil
}
