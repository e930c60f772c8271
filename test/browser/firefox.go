package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/net/websocket"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kube-offhours/offhours/test/controlplane"
)

// driverOrigin is what the WebSocket claims to be from. Firefox refuses any that it has not been told of.
const driverOrigin = "http://127.0.0.1"

// preferences send whatever Firefox would fetch from elsewhere to a proxy on loopback, whose port is the argument.
const preferences = `user_pref("network.proxy.type", 1); user_pref("network.dns.disabled", true); user_pref("network.trr.mode", 5);
user_pref("network.proxy.http", "127.0.0.1"); user_pref("network.proxy.http_port", %[1]d);
user_pref("network.proxy.ssl", "127.0.0.1"); user_pref("network.proxy.ssl_port", %[1]d);
`

// firefox speaks WebDriver BiDi, which needs no driver beside the browser.
type firefox struct {
	socket *websocket.Conn
	// context is BiDi's name for the tab.
	context string
	lastID  int
	quit    func()
}

// object is a JSON object of the protocol.
type object = map[string]any

// startFirefox gives it a profile of its own.
func startFirefox(ctx context.Context, path string) (Tab, error) {
	address, err := controlplane.FreeAddress()
	if err != nil {
		return nil, err
	}
	profile, err := os.MkdirTemp("", "offhours-firefox-")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	ctx, cancel := context.WithCancel(ctx)
	process := exec.CommandContext(ctx, path, "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", port, "--remote-allow-origins", driverOrigin, "about:blank")
	process.Env, process.WaitDelay = []string{"HOME=" + profile}, 10*time.Second
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	sink := httptest.NewServer(http.NotFoundHandler())
	f := &firefox{quit: func() {
		cancel()
		_ = process.Wait() // It ends by a signal.
		sink.Close()
		_ = os.RemoveAll(profile) // What is left is in the system's temporary folder.
	}}

	err = os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, preferences, sink.Listener.Addr().(*net.TCPAddr).Port), 0o600)
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		err = f.connect(ctx, address)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("starting Firefox: %w", err)
	}
	return f, nil
}

func (f *firefox) connect(ctx context.Context, address string) error {
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(context.Context) (bool, error) {
		f.socket, refusal = websocket.Dial("ws://"+address+"/session", "", driverOrigin)
		return refusal == nil, nil
	})
	if err != nil {
		return errors.Join(err, refusal)
	}
	context.AfterFunc(ctx, func() { _ = f.socket.Close() })
	if _, err := call[struct{}](f, "session.new", object{"capabilities": object{}}); err != nil {
		return err
	}
	tab, err := call[struct{ Context string }](f, "browsingContext.create", object{"type": "tab"})
	if f.context = tab.Context; err != nil {
		return err
	}
	return f.Resize(width, height)
}

// call takes the next message for the reply, as it has subscribed to no events.
func call[Result any](f *firefox, method string, params object) (result Result, _ error) {
	f.lastID++
	var reply struct {
		Result         json.RawMessage
		Error, Message string
	}
	if err := websocket.JSON.Send(f.socket, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return result, fmt.Errorf("%s: %w", method, err)
	}
	if err := websocket.JSON.Receive(f.socket, &reply); err != nil {
		return result, fmt.Errorf("%s: %w", method, err)
	}
	if reply.Error != "" {
		return result, fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
	}
	err := json.Unmarshal(reply.Result, &result)
	return result, err
}

// do is call for a command to the tab whose result is of no use.
func (f *firefox) do(method string, params object) error {
	params["context"] = f.context
	_, err := call[struct{}](f, method, params)
	return err
}

func (f *firefox) Navigate(url string) error {
	return f.do("browsingContext.navigate", object{"url": url, "wait": "complete"})
}

func (f *firefox) Reload() error { return f.do("browsingContext.reload", object{"wait": "complete"}) }

func (f *firefox) Evaluate(expression string) (string, error) {
	evaluated, err := call[struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}](f, "script.evaluate", object{"expression": asString(expression), "target": object{"context": f.context}, "awaitPromise": true})
	if evaluated.ExceptionDetails != nil {
		err = errors.New(evaluated.ExceptionDetails.Text)
	}
	return evaluated.Result.Value, err
}

func (f *firefox) Type(keys string) error {
	var presses []object
	for _, key := range keys {
		presses = append(presses, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.do("input.performActions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": presses}}})
}

func (f *firefox) Resize(width, height int) error {
	return f.do("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

func (f *firefox) Close() { f.quit() }

func (f *firefox) clickAt(x, y int) error {
	click := []object{{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}}
	return f.do("input.performActions", object{"actions": []object{{"type": "pointer", "id": "mouse", "actions": click}}})
}
