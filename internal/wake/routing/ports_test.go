package routing

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

func portIn(namespace string) servicePort {
	return servicePort{frontdoor.Name{Namespace: namespace, Service: "web"}, "http"}
}

func offered(t *testing.T, p *ports, by servicePort, now time.Time) int32 {
	t.Helper()
	number, err := p.offer(by, now)
	must(t, err)
	return number
}

func TestWhoMayHaveAPort(t *testing.T) {
	const number = frontdoor.FirstPort + 7
	for name, test := range map[string]struct {
		isFreed bool
		after   time.Duration
		by      string
		want    bool
	}{
		"not another, while it is in use": {false, 24 * time.Hour, "bank", false},
		"not another, while it rests":     {true, portRests - time.Second, "bank", false},
		"another, once it has rested":     {true, portRests, "bank", true},
		"the same Service, at once":       {true, 0, "shop", true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPorts()
			p.claim(number, portIn("shop"), night)
			if test.isFreed {
				p.free(portIn("shop"), night)
			}
			now := night.Add(test.after)
			if got := p.claim(number, portIn(test.by), now); got != test.want {
				t.Errorf("the claim gives %t", got)
			}
			isTakenOver := test.want && test.by != "shop"
			if next := offered(t, p, portIn("shop"), now); (next != number) != isTakenOver {
				t.Errorf("its first Service is then offered %d", next)
			}
		})
	}
}

func TestOnlyTheWakersPortsCanBeClaimed(t *testing.T) {
	for number, want := range map[int32]bool{frontdoor.FirstPort - 1: false, frontdoor.FirstPort: true, frontdoor.LastPort: true, frontdoor.LastPort + 1: false} {
		if got := newPorts().claim(number, portIn("shop"), night); got != want {
			t.Errorf("the claim of %d gives %t", number, got)
		}
	}
}

func TestAServiceHasTheSamePortAfterARestart(t *testing.T) {
	restarted := newPorts()
	offered(t, restarted, portIn("bank"), night)
	if before, after := offered(t, newPorts(), portIn("shop"), night), offered(t, restarted, portIn("shop"), night); before != after {
		t.Errorf("it had %d, and has %d", before, after)
	}
}

func TestAPortThatIsOnlyOfferedComesBack(t *testing.T) {
	p, given := newPorts(), map[int32]bool{}
	for i := range frontdoor.LastPort - frontdoor.FirstPort + 1 {
		by := portIn(fmt.Sprint("preview-", i))
		number := offered(t, p, by, night)
		if given[number] {
			t.Fatalf("%d is offered twice", number)
		}
		given[number] = true
		if i > 0 {
			p.claim(number, by, night)
			offered(t, p, by, night)
		}
	}
	if _, err := p.offer(portIn("shop"), night); !errors.Is(err, errNoPort) {
		t.Errorf("with all ports given, the error is %v", err)
	}
	unclaimed := p.numberOf[portIn("preview-0")]
	if got := offered(t, p, portIn("shop"), night.Add(portRests)); got != unclaimed {
		t.Errorf("the offer is %d, want %d", got, unclaimed)
	}
}

func TestANamespaceHasOnlyItsShareOfThePorts(t *testing.T) {
	p := newPorts()
	ask := func(namespace, service string, count int, after time.Duration, want error) {
		t.Helper()
		name, now := frontdoor.Name{Namespace: namespace, Service: service}, night.Add(after)
		var names []string
		for i := range count {
			names = append(names, fmt.Sprint("p", i))
		}
		numbers, err := p.offerAll(name, names, now)
		if !errors.Is(err, want) || (err == nil && len(numbers) != count) {
			t.Fatalf("%s gets %d of %d ports, and %v", name, len(numbers), count, err)
		}
	}
	ask("shop", "huge", 10_001, 0, errNoPort)
	ask("shop", "first", frontdoor.MostPortsOfANamespace-1, 0, nil)
	ask("shop", "second", 2, 0, errNoPort)
	ask("shop", "third", 1, 0, nil)
	ask("shop", "third", 1, 0, nil)
	ask("bank", "web", 1, 0, nil)
	// No slice has claimed those, so they rest, and count for so long.
	ask("shop", "second", 2, portRests-time.Second, errNoPort)
	ask("shop", "second", 2, portRests, nil)
}

func TestASliceMadeByHandClaimsNoMoreThanItsShare(t *testing.T) {
	p := newPorts()
	for i := range int32(frontdoor.MostPortsOfANamespace + 1) {
		by := servicePort{webDoor, fmt.Sprint("p", i)}
		if got := p.claim(frontdoor.FirstPort+i, by, night); got != (i < frontdoor.MostPortsOfANamespace) {
			t.Fatalf("claim %d gives %t", i, got)
		}
	}
}
