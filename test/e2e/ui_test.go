package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(need(t, "chromium")), chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(patience))
	allocator, quit := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(quit)
	limited, cancel := context.WithTimeout(allocator, 4*patience)
	t.Cleanup(cancel)
	tab, closeTab := chromedp.NewContext(limited)
	t.Cleanup(closeTab)
	return browser{t, tab}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.tab, steps...))
}

// waitFor waits until a JavaScript expression, as a string, holds a text.
func (b browser) waitFor(expression, want string) {
	b.t.Helper()
	eventually(b.t, func() error {
		got, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && !strings.Contains(got, want) {
			err = fmt.Errorf("%s is %q, want %q in it", expression, got, want)
		}
		return err
	})
}

func TestPage(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	ns := managedNamespace(t)
	ns.annotate(night(atOnce))
	web, api := ns.createDeployment("web", 3, nil), ns.createDeployment("api", 2, nil)
	const markup = "<img src=x>"
	ns.createDeployment("typo", 1, annotations{"offhours/timezone": markup})
	web.waitFor(0, asleep)
	api.waitFor(0, asleep)

	server := ns.administrator().command("ui")
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	address := strings.TrimSpace(strings.TrimPrefix(line, "Open "))
	withoutKey, _, _ := strings.Cut(address, "#")
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s", address)
	}
	const page, rows = "document.body.innerText", "[...document.querySelectorAll('li:not([hidden]) .name')].map(e => e.textContent).join('+') + '.'"
	button := func(action, name string) string { return fmt.Sprintf("%s deployment/%s in %s", action, name, ns.name) }

	b.do(chromedp.Navigate(withoutKey))
	b.waitFor(page, "The key is missing")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.waitFor(rows, "api+typo+web.")
	b.waitFor(page, markup)
	b.waitFor("document.querySelectorAll('li:last-child .track i').length >= 7", "true")
	b.waitFor("location.hash === '' && performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))", "true")

	b.do(chromedp.Click(chromedp.CSS(fmt.Sprintf("[aria-label=%q]", button("Wake", "web")))))
	web.waitFor(3, awake)
	b.waitFor(page, "deployment/web: awake until")
	b.waitFor(page, "3 replicas")

	// By keyboard alone; the focus outlasts the refresh.
	b.do(chromedp.KeyEvent("/api"))
	b.waitFor("'.' + "+rows, ".api.")
	b.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.Enter))
	api.waitFor(2, awake)
	b.waitFor("document.activeElement.ariaLabel + document.activeElement.ariaBusy", button("Wake", "api")+"false")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	api.waitFor(0, asleep)
	b.waitFor(page, "override removed; ends the wake by")

	api.annotate(annotations{"offhours/exclude": "true"})
	b.waitFor(page, "excluded by offhours/exclude")

	must(t, server.Process.Signal(os.Interrupt))
	must(t, server.Wait())
	b.waitFor(page, "does not answer")
}
