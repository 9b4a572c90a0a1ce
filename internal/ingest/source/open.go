package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
)

// eachInput passes the reader of each input of the locations to read.
func (o Options) eachInput(ctx context.Context, locations []string, read func(*input, reader) error) error {
	if o.Snapshot == nil {
		o.Snapshot = new(Snapshot)
		defer o.Snapshot.Close()
	}
	inputs, err := o.Snapshot.inputs(ctx, o.Kind, locations)
	if err == nil && o.Only != nil {
		inputs, err = o.Only.among(inputs)
	}
	if err != nil {
		return err
	}
	for _, in := range inputs {
		open := o.readFile
		if in.database != "" {
			open = o.readQuery
		}
		switch err := open(ctx, &in, func(rows reader) error { return read(&in, rows) }); {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errNoRows) && o.Kind == Blocks && in.database == "" && in.origin == nil && !in.deliberate:
			return fmt.Errorf("%s is empty; to lift every block, give a file with only the header from,to", in.name)
		case errors.Is(err, errNoRows):
			o.notice("%s has no rows", in.name)
		default:
			return err
		}
	}
	return nil
}

// readFile opens a file and passes the reader of its format to read.
func (o *Options) readFile(ctx context.Context, in *input, read func(reader) error) error {
	decoder, err := textDecoder(o.Encoding)
	if err != nil {
		return err
	}
	file, err := in.open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	// Closing is what interrupts a read from a pipe that has gone quiet.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()

	counted := &progressReader{Reader: file, report: o.progress}
	raw := bufio.NewReaderSize(counted, firstWindowBytes)
	content, release, err := Decompress(in.name, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	defer release()

	seekable, canSeek := file.(io.ReaderAt)
	switch parquet, err := isParquet(in.name, content); {
	case err != nil:
		return fmt.Errorf("%s: %w", in.name, err)
	case parquet && canSeek && content == raw && in.size != unknownSize:
		return o.readParquet(in.name, seekable, in.size, in.size-counted.count, read)
	case parquet:
		return o.readParquetStream(in.name, content, read)
	}

	text, err := in.decode(content, decoder)
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	rows, err := o.newReader(&window{path: in.name, source: text, buffer: make([]byte, firstWindowBytes), line: 1})
	if err != nil {
		return err
	}
	return read(withOrigin(rows, in.origin))
}

type progressReader struct {
	io.Reader
	report func(int64)
	count  int64
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	r.report(int64(n))
	return n, err
}
