package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/kube-offhours/offhours/test/browser"
)

// A tab is a browser's, as one test sees it. Its helpers fail that test on an error.
type tab struct {
	browser.Tab
	t *testing.T
}

// Starting a browser takes a core for seconds, which the other tests' controllers need to be on time.
var startingBrowser sync.Mutex

// inEachBrowser runs a test in one browser after the other.
func inEachBrowser(t *testing.T, test func(*testing.T, tab)) {
	for _, kind := range browser.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			path := need(t, kind.Program())
			startingBrowser.Lock()
			// The limit ends a browser that hangs. A test has many waits, each with its own patience.
			ctx, cancel := context.WithTimeout(t.Context(), 12*patience)
			defer cancel()
			started, err := kind.Start(ctx, path)
			startingBrowser.Unlock()
			must(t, err)
			defer started.Close()
			test(t, tab{started, t})
		})
	}
}

// waitFor waits until a JavaScript expression, as a string, holds each text, and lacks each that begins with "!".
func (b tab) waitFor(expression string, texts ...string) {
	b.t.Helper()
	eventually(b.t, func() error {
		got, err := b.Evaluate(expression)
		if err != nil {
			return fmt.Errorf("%s: %w", expression, err)
		}
		for _, text := range texts {
			if bare, unwanted := strings.CutPrefix(text, "!"); strings.Contains(got, bare) == unwanted {
				return fmt.Errorf("want %q in %s, which is %q", text, expression, got)
			}
		}
		return nil
	})
}

// shows is waitFor for the visible text of the element that a CSS selector finds, with one space between words.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`document.querySelector(%q).innerText.replace(/\s+/g, ' ')`, selector), texts...)
}

func (b tab) open(url string) {
	b.t.Helper()
	must(b.t, b.Navigate(url))
}

// click waits until there is such an element.
func (b tab) click(selector string) {
	b.t.Helper()
	eventually(b.t, func() error { return browser.Click(b.Tab, selector) })
}

func (b tab) press(keys string) {
	b.t.Helper()
	must(b.t, b.Type(keys))
}
