package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestTheWaitingPage(t *testing.T) {
	t.Parallel()
	firefox := need(t, "firefox-esr")
	need(t, "chromium")
	c := newNodeCluster(t, "")
	must(t, c.node.InstallWaker(t.Context()))
	const asked = "/orders/%3Cb%3E?token=1&next=%2F"
	arrives := func(s *site) {
		eventually(s.t, func() error {
			if _, ok := s.visits.Load(asked); !ok {
				return errors.New("the browser has not asked the app for the address")
			}
			return nil
		})
	}

	t.Run("Chromium", func(t *testing.T) {
		s, b := c.newSite(t, 4*time.Second), newBrowser(t)
		s.sleep(nil)
		b.do(chromedp.Navigate(s.url + asked + "#part"))
		b.waitFor("document.body.innerText", "Waking "+s.name)
		b.waitFor("document.querySelector('li').innerText.replace(/\\s+/, ' ')", "web Starting")
		b.waitFor("document.querySelector('bdi').textContent", "/orders/<b>")
		b.waitFor("document.body.innerText + location.hash", appSays+"#part")
		arrives(s)

		s.administrator().sees("sleep --all --for 1h")
		s.leadsTo(0, 1)
		s.waitForNoPods()
		b.do(chromedp.Navigate(s.url))
		b.waitFor("document.body.innerText", "Someone has put it to sleep until")
	})

	// Firefox is not driven. That it wakes the app, and then asks it for the address, shows that the page has worked.
	t.Run("Firefox", func(t *testing.T) {
		s := c.newSite(t, 2*time.Second)
		s.sleep(nil)
		// Whatever Firefox would fetch from elsewhere ends at this proxy.
		sink := httptest.NewServer(http.NotFoundHandler())
		defer sink.Close()
		profile := t.TempDir()
		var preferences strings.Builder
		preferences.WriteString(`user_pref("network.proxy.type", 1); user_pref("network.dns.disabled", true); user_pref("network.trr.mode", 5);`)
		for _, scheme := range []string{"http", "ssl"} {
			fmt.Fprintf(&preferences, `user_pref("network.proxy.%[1]s", "127.0.0.1"); user_pref("network.proxy.%[1]s_port", %[2]d);`,
				scheme, sink.Listener.Addr().(*net.TCPAddr).Port)
		}
		must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences.String()), 0o600))
		browser := exec.CommandContext(t.Context(), firefox, "--headless", "--no-remote", "--profile", profile, s.url+asked)
		browser.Env, browser.Cancel = []string{"HOME=" + profile}, func() error { return browser.Process.Signal(syscall.SIGTERM) }
		must(t, browser.Start())
		t.Cleanup(func() { _ = browser.Wait() })
		s.web.waitForEvent("Woke", "Firefox")
		arrives(s)
	})
}
