package convert

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/tsute-search/tsute/internal/engine/geo"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

// These complete the sentence "the value is …".
var (
	errNotPoint    = errors.New(`not a place, such as "35.68,139.77", [35.68, 139.77] or {"lat": 35.68, "lng": 139.77}, with the latitude first`)
	errNoLatitude  = errors.New("half of a place, as the latitude is missing")
	errNoLongitude = errors.New("half of a place, as the longitude is missing")
	errTwice       = errors.New("ambiguous, as it has two latitudes or two longitudes")
	errOtherShape  = errors.New("a geometry that is not a single point")
	errOtherBinary = errors.New("not a geometry of one point in two dimensions; select its latitude and longitude as columns")
	errNotDegrees  = errors.New("not a number of degrees, such as 35.68")
	errProjected   = errors.New("a geometry that is not in degrees of WGS 84, whose SRID is 4326")
	errParentheses = errors.New("ambiguous, as a pair in parentheses, such as PostgreSQL's point, may have its longitude first; " +
		"give the two numbers as columns, and the field from: [lat, lng]")
)

// A place's from: has its columns in this order.
const (
	latitude = iota
	longitude
)

// coordinates are a latitude and a longitude as floats, each empty if it is missing.
type coordinates [2]schema.Value

// appendTo appends the place, unless both of its halves are missing.
func (c coordinates) appendTo(values []schema.Value) ([]schema.Value, error) {
	switch {
	case c == coordinates{}:
		return values, nil
	case c[latitude] == "":
		return values, errNoLatitude
	case c[longitude] == "":
		return values, errNoLongitude
	}
	p := geo.Point{Lat: c[latitude].Float(), Lng: c[longitude].Float()}
	if err := p.Check(); err != nil {
		return values, err
	}
	return append(values, schema.PlaceValue(p)), nil
}

// String shows the coordinates in a message.
func (c coordinates) String() string {
	var texts [2]string
	for i, v := range c {
		if v != "" {
			texts[i] = schema.Float.Text(v)
		}
	}
	return texts[latitude] + "," + texts[longitude]
}

// readDegrees returns the number in a cell, or "" if it spells a missing one. Degrees never
// reach a thousand, so a comma can only be a decimal mark.
func readDegrees(cell *rowfmt.Cell) (schema.Value, error) {
	if cell.Missing() {
		return "", nil
	}
	if cell.Kind == rowfmt.Array || cell.Kind == rowfmt.Object {
		return "", errNotDegrees
	}
	notation := schema.Notation{Type: schema.Float, Format: schema.DecimalPoint}
	if bytes.ContainsRune(cell.Text, ',') {
		notation.Format = schema.DecimalComma
	}
	var one [1]schema.Value
	_, err := appendScalar(one[:0], &notation, cell)
	return one[0], err
}

// placeParser reads a place that is all in one cell. The zero value is ready for use.
type placeParser struct {
	lists  rowfmt.ListParser
	json   rowfmt.JSONParser
	object rowfmt.Row
}

// appendPlace appends the place in a cell of a row, unless the cell spells a missing one.
// The row may be nil.
func (p *placeParser) appendPlace(values []schema.Value, cell *rowfmt.Cell, row *rowfmt.Row) ([]schema.Value, error) {
	var c coordinates
	var err error
	if isInGeoJSON(cell, row) {
		c, err = p.readList(cell.Text, true)
	} else {
		c, err = p.read(bytes.TrimSpace(cell.Text))
	}
	if err != nil {
		return values, err
	}
	return c.appendTo(values)
}

// The keys of a GeoJSON geometry.
const (
	shapeKey    = "type"
	positionKey = "coordinates"
)

// isInGeoJSON reports whether a cell is the coordinates of a GeoJSON point, as a path or
// a flattened column such as geometry.coordinates may be. Alone, they would pass for [lat, lng].
func isInGeoJSON(cell *rowfmt.Cell, row *rowfmt.Row) bool {
	parent, isCoordinates := bytes.CutSuffix(cell.Name, []byte(positionKey))
	if !isCoordinates || row == nil || !bytes.HasPrefix(bytes.TrimSpace(cell.Text), []byte("[")) {
		return false
	}
	name := string(parent) + shapeKey
	if row.IsTabular() {
		return slices.ContainsFunc(row.Cells, func(c rowfmt.Cell) bool { return string(c.Name) == name && isPoint(c.Trimmed()) })
	}
	shapes := rowfmt.ValuesAt(row.Raw, name)
	return len(shapes) == 1 && isPoint(shapes[0].Text)
}

func isPoint(shape []byte) bool { return bytes.EqualFold(shape, []byte("Point")) }

// read goes by the text alone, since a table has its arrays and objects as text.
func (p *placeParser) read(text []byte) (coordinates, error) {
	switch {
	case rowfmt.SpellsNull(text):
		return coordinates{}, nil
	case text[0] == '(':
		return coordinates{}, errParentheses
	case text[0] == '{' && bytes.ContainsRune(text, ':'):
		return p.readObject(text)
	case text[0] == '{', text[0] == '[', !bytes.ContainsRune(text, '(') && bytes.ContainsRune(text, ','):
		return p.readList(text, false)
	}
	if data, err := hex.DecodeString(string(text)); err == nil {
		return readWKB(data)
	}
	return readWKT(text)
}

// readList reads a latitude and a longitude, or else a GeoJSON position, which has
// them the other way round and may go on to an altitude.
func (p *placeParser) readList(text []byte, isPosition bool) (c coordinates, err error) {
	items, err := p.lists.Split(&rowfmt.Cell{Text: text}, ",")
	switch {
	case err != nil:
		return c, errNotPoint
	case len(items) == 0, len(items) == 1 && items[0].Missing():
		return c, nil
	case isPosition && (len(items) == 2 || len(items) == 3):
		return readPair(&items[1], &items[0])
	case len(items) == 2:
		return readPair(&items[0], &items[1])
	}
	return c, errNotPoint
}

func readPair(lat, lng *rowfmt.Cell) (c coordinates, err error) {
	for i, cell := range [...]*rowfmt.Cell{latitude: lat, longitude: lng} {
		if c[i], err = readDegrees(cell); err != nil {
			return c, errNotPoint
		}
	}
	return c, nil
}

// readObject reads an object that names its coordinates, or a GeoJSON point.
func (p *placeParser) readObject(text []byte) (coordinates, error) {
	p.json.Parse(&p.object, 0, text)
	if p.object.Fault != nil {
		return coordinates{}, errNotPoint
	}
	var lat, lng, shape, position *rowfmt.Cell
	for i := range p.object.Cells {
		switch cell := &p.object.Cells[i]; {
		case schema.NamesLatitude(string(cell.Name)) && lat == nil:
			lat = cell
		case schema.NamesLongitude(string(cell.Name)) && lng == nil:
			lng = cell
		case schema.NamesLatitude(string(cell.Name)), schema.NamesLongitude(string(cell.Name)):
			return coordinates{}, errTwice
		case string(cell.Name) == shapeKey:
			shape = cell
		case string(cell.Name) == positionKey:
			position = cell
		}
	}
	switch {
	case lat != nil || lng != nil:
		return readPair(cmp.Or(lat, new(rowfmt.Cell)), cmp.Or(lng, new(rowfmt.Cell)))
	case shape == nil || position == nil || position.Kind != rowfmt.Array:
		return coordinates{}, errNotPoint
	case !isPoint(shape.Text):
		return coordinates{}, errOtherShape
	}
	return p.readList(position.Text, true)
}

// wellKnownText matches a geometry's SRID, its kind, and what is in its parentheses.
var wellKnownText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:SRID=(\d+);)?((?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION) ?Z?M?\s*(?:EMPTY|\((.*)\))$`)
})

// readWKT reads POINT(lng lat), with any altitude and measure after the two.
func readWKT(text []byte) (c coordinates, err error) {
	m := wellKnownText().FindSubmatch(text)
	if m == nil {
		return c, errNotPoint
	}
	switch srid, numbers := string(m[1]), bytes.Fields(m[3]); {
	case !isPoint(m[2]):
		return c, errOtherShape
	case srid != "" && srid != "0" && srid != fmt.Sprint(wgs84):
		return c, errProjected
	case m[3] == nil:
		return c, nil
	case len(numbers) < 2 || len(numbers) > 4 || bytes.ContainsRune(m[3], ','):
		return c, errNotPoint
	default:
		return readPair(&rowfmt.Cell{Text: numbers[1]}, &rowfmt.Cell{Text: numbers[0]})
	}
}

// wgs84 is the SRID of plain degrees. An SRID of 0 says nothing.
const wgs84 = 4326

// readWKB reads a little-endian point in well-known binary, which has its longitude first.
// PostGIS may put an SRID after the kind of geometry, and MySQL puts one before everything.
func readWKB(data []byte) (c coordinates, err error) {
	const (
		point         = "\x01\x01\x00\x00\x00"
		pointWithSRID = "\x01\x01\x00\x00\x20"
		sridSize      = 4
		numbersSize   = 16
	)
	if len(data) < len(point)+numbersSize {
		return c, errNotPoint
	}
	header, numbers := data[:len(data)-numbersSize], data[len(data)-numbersSize:]
	var srid uint32
	switch hasSRID := len(header) == len(point)+sridSize; {
	case string(header) == point:
	case hasSRID && string(header[:len(pointWithSRID)]) == pointWithSRID:
		srid = binary.LittleEndian.Uint32(header[len(pointWithSRID):])
	case hasSRID && string(header[sridSize:]) == point:
		srid = binary.LittleEndian.Uint32(header)
	default:
		return c, errOtherBinary
	}
	lng := math.Float64frombits(binary.LittleEndian.Uint64(numbers))
	lat := math.Float64frombits(binary.LittleEndian.Uint64(numbers[8:]))
	switch {
	case srid != 0 && srid != wgs84:
		return c, errProjected
	case math.IsNaN(lat) && math.IsNaN(lng): // POINT EMPTY
		return c, nil
	}
	return coordinates{latitude: schema.FloatValue(lat), longitude: schema.FloatValue(lng)}, nil
}
