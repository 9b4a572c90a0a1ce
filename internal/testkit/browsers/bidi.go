package browsers

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// object is the parameters of a command, or a part of them.
type object = map[string]any

// bidi is a connection that speaks WebDriver BiDi, https://w3c.github.io/webdriver-bidi/.
type bidi struct {
	socket *websocket.Conn
	// lost is closed when the connection ends.
	lost chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan bidiMessage
	// problems has the errors and warnings of each browsing context's console.
	problems map[string][]string
}

// bidiMessage is the reply to a command, or an event.
type bidiMessage struct {
	ID             int
	Result         json.RawMessage
	Error, Message string

	Method string
	Params struct {
		Level, Text string
		Source      struct{ Context string }
	}
}

func dialBiDi(ctx context.Context, url string) (*bidi, error) {
	socket, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1)
	c := &bidi{socket: socket, lost: make(chan struct{}), waiting: map[int]chan bidiMessage{}, problems: map[string][]string{}}
	go c.read()
	return c, nil
}

func (c *bidi) read() {
	defer close(c.lost)
	for {
		var m bidiMessage
		if wsjson.Read(context.Background(), c.socket, &m) != nil {
			return
		}
		c.receive(m)
	}
}

func (c *bidi) receive(m bidiMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply, ok := c.waiting[m.ID]; ok {
		delete(c.waiting, m.ID)
		reply <- m
	}
	if entry := m.Params; m.Method == "log.entryAdded" && (entry.Level == "error" || entry.Level == "warn") {
		c.problems[entry.Source.Context] = append(c.problems[entry.Source.Context], entry.Level+": "+entry.Text)
	}
}

func (c *bidi) problemsOf(browsingContext string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.problems[browsingContext]
}

// call sends a command and waits for its reply, which it decodes unless result is nil.
func (c *bidi) call(ctx context.Context, method string, params object, result any) error {
	reply := make(chan bidiMessage, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = reply
	c.mu.Unlock()

	// A context that ended during a write would close the connection for every tab.
	if err := wsjson.Write(context.WithoutCancel(ctx), c.socket, object{"id": id, "method": method, "params": params}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	case <-c.lost:
		return fmt.Errorf("%s: the browser has gone", method)
	case m := <-reply:
		if m.Error != "" {
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}

// remoteValue is a JavaScript value. Only an object has a handle.
type remoteValue struct {
	Type   string          `json:"type"`
	Value  json.RawMessage `json:"value,omitempty"`
	Handle string          `json:"handle,omitempty"`
}

// runScript sends a command of the script module to a browsing context, and awaits the value.
func (c *bidi) runScript(ctx context.Context, method, browsingContext string, params object) (remoteValue, error) {
	params["target"] = object{"context": browsingContext}
	params["awaitPromise"] = true
	params["resultOwnership"] = "root"
	params["serializationOptions"] = object{"maxObjectDepth": 0}
	var outcome struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	if err := c.call(ctx, method, params, &outcome); err != nil {
		return remoteValue{}, err
	}
	if outcome.ExceptionDetails != nil {
		return remoteValue{}, fmt.Errorf("the script threw %s", outcome.ExceptionDetails.Text)
	}
	return outcome.Result, nil
}

// evaluate is Tab.Evaluate for any browsing context.
func (c *bidi) evaluate(ctx context.Context, browsingContext, script string, result any) error {
	value, err := c.runScript(ctx, "script.evaluate", browsingContext, object{"expression": script})
	if err != nil || result == nil {
		return err
	}
	stringify := object{"functionDeclaration": `(value) => JSON.stringify(value) ?? ""`, "arguments": []remoteValue{value}}
	quoted, err := c.runScript(ctx, "script.callFunction", browsingContext, stringify)
	if err != nil {
		return err
	}
	var text string
	if err := json.Unmarshal(quoted.Value, &text); err != nil {
		return err
	}
	return decode([]byte(text), result)
}
