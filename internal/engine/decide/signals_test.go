package decide

import (
	"strings"
	"testing"
)

var whileBuilding = officeHoursWith(notes{"awake-while": "builds"})

var (
	busy    = Reading{Signal: "builds", IsInUse: true}
	idle    = Reading{Signal: "builds"}
	unheard = Reading{Signal: "builds", Silence: Unreachable}
)

// read plays the controller's asker, which has these Readings as of now.
func read(readings ...Reading) action {
	return func(h *simulator) {
		h.inputs[web].Signals = Signals{CanBeAsked: true, Readings: mapped(readings, func(r Reading) Reading { r.At = h.now; return r })}
	}
}

func byDay(with notes, rest ...moment) []moment {
	return append([]moment{{at: "Mon 12:00", do: all(create(3, with), read()), want: "3 awake"}}, rest...)
}

func TestSignalsPutOffASleep(t *testing.T) {
	seenInUse := moment{at: "Mon 19:59:50", do: read(busy), want: "3 awake"}
	inUseAtTheStop := moment{at: "Mon 20:00", want: "3 awake InUse", says: "to ignore it, remove builds from offhours/awake-while"}
	playStories(t, map[string][]moment{
		"an idle namespace sleeps on time": byDay(whileBuilding,
			moment{at: "Mon 19:59:50", do: read(idle), want: "3 awake"},
			moment{at: "Mon 20:00", want: "0 asleep Slept"}),
		"use lasts for wake-for, also across a restart": byDay(whileBuilding, seenInUse, inUseAtTheStop,
			moment{at: "Mon 20:30", do: all(restart, read()), want: "3 awake"},
			moment{at: "Mon 20:59:40", do: read(idle), want: "3 awake"},
			moment{at: "Mon 20:59:50", want: "0 asleep Slept", says: "builds"}),
		"a signal wakes nothing": byDay(whileBuilding,
			moment{at: "Mon 20:00", do: read(idle), want: "0 asleep Slept"},
			moment{at: "Mon 20:00:15", do: read(busy), want: "0 asleep"}),
		"a person's sleep is not put off": byDay(whileBuilding, seenInUse, inUseAtTheStop,
			moment{at: "Mon 20:10", do: all(annotate(notes{"asleep-until": "Mon 21:00"}), read(busy)), want: "0 asleep Slept"}),
		"nor does it wait for an answer": byDay(whileBuilding,
			moment{at: "Mon 13:00", do: annotate(notes{"asleep-until": "Mon 14:00"}), want: "0 asleep Slept"}),
		"a sudden sleep waits for the answer": byDay(officeHoursWith(notes{"awake-while": "builds", "awake-until": "Tue 07:00"}),
			moment{at: "Mon 22:00", do: annotate(notes{"awake-until": "Mon 22:00"}), want: "3 awake"},
			moment{at: "Mon 22:05", do: read(idle), want: "0 asleep Slept"}),
		"an old answer is none": byDay(whileBuilding,
			moment{at: "Mon 19:59", do: read(idle), want: "3 awake"},
			moment{at: "Mon 20:00", want: "3 awake"},
			moment{at: "Mon 20:00:01", do: read(idle), want: "0 asleep Slept"}),
		"each signal has to answer": byDay(officeHoursWith(notes{"awake-while": "builds, queue"}),
			moment{at: "Mon 20:00", do: read(idle), want: "3 awake"},
			moment{at: "Mon 20:00:01", do: read(idle, Reading{Signal: "queue"}), want: "0 asleep Slept"}),
		"one in use is enough": byDay(officeHoursWith(notes{"awake-while": "builds, queue"}),
			moment{at: "Mon 20:00", do: read(unheard, Reading{Signal: "queue", IsInUse: true}), want: "3 awake InUse", says: "queue"}),
		"a short wake-for does not end before the next answer": byDay(officeHoursWith(notes{"awake-while": "builds", "wake-for": "2s"}),
			moment{at: "Mon 20:00", do: read(busy), want: "3 awake InUse"},
			moment{at: "Mon 20:00:15", do: read(idle), want: "3 awake"},
			moment{at: "Mon 20:00:30", want: "0 asleep Slept"}),
		"what its owner has parked waits for nothing": {
			{at: "Mon 12:00", do: all(create(0, whileBuilding), read()), want: "0 awake"},
			{at: "Mon 20:00", do: read(busy), want: "0 asleep Slept"},
		},
		"a lone stop is only put off": byDay(notes{"stop": "20:00", "awake-while": "builds"}, seenInUse, inUseAtTheStop,
			moment{at: "Mon 20:59:50", do: read(idle), want: "0 asleep Slept"}),
	})
}

func TestASignalWithoutAnAnswer(t *testing.T) {
	heldAtTheStop := func(rest ...moment) []moment {
		return byDay(whileBuilding, append([]moment{
			{at: "Mon 19:59:50", do: read(unheard), want: "3 awake"},
			{at: "Mon 20:00", want: "3 held Held SignalFailed", says: "The signal builds has no answer, as Prometheus cannot be reached"},
		}, rest...)...)
	}
	playStories(t, map[string][]moment{
		"holds once, also across a restart, and says so at the sleep": heldAtTheStop(
			moment{at: "Mon 20:30", do: all(restart, read()), want: "3 held"},
			moment{at: "Mon 20:59:50", do: read(unheard), want: "3 held"},
			moment{at: "Mon 21:00", want: "0 asleep Slept SignalFailed", says: "sleeps although it may be in use"},
			moment{at: "Tue 08:00", want: "3 awake Woke"},
			moment{at: "Tue 20:00", do: read(unheard), want: "3 held Held SignalFailed"}),
		"is asked again at the end of the hold": heldAtTheStop(
			moment{at: "Mon 21:00", do: read(idle), want: "0 asleep Slept"}),
		"may then show use": heldAtTheStop(
			moment{at: "Mon 21:00", do: read(busy), want: "3 awake Woke InUse", says: "to ignore it"},
			moment{at: "Mon 22:00", do: read(unheard), want: "3 held Held SignalFailed"}),
		"gives way to a person's sleep": heldAtTheStop(
			moment{at: "Mon 20:10", do: annotate(notes{"asleep-until": "Mon 23:00"}), want: "0 asleep Slept"}),
		"follows a hold that had another cause": {
			{at: "Mon 22:00", do: all(create(3, whileBuilding), read()), want: "3 held Held"},
			{at: "Mon 23:00", do: read(unheard), want: "3 held Held SignalFailed"},
			{at: "Tue 00:00", do: read(unheard), want: "0 asleep Slept SignalFailed"},
		},
		"only warns if there is no grace": byDay(officeHoursWith(notes{"awake-while": "builds", "grace": "0"}),
			moment{at: "Mon 20:00", do: read(unheard), want: "0 asleep Slept SignalFailed"}),
	})
}

func TestWhenSignalsAreAsked(t *testing.T) {
	for _, c := range []struct {
		name string
		with notes
		now  string
		asks bool
		// recheckAt is the timer.
		recheckAt string
	}{
		{"by day", whileBuilding, "Mon 13:00", false, "Mon 19:59:50"},
		{"just before the stop", whileBuilding, "Mon 19:59:50", true, "Mon 20:00"},
		{"without awake-while", officeHours, "Mon 19:59:50", false, "Mon 20:00"},
		{"under an awake-until", officeHoursWith(notes{"awake-while": "builds", "awake-until": "Mon 22:00"}), "Mon 19:59:50", false, "Mon 21:59:50"},
	} {
		h := newSimulator()
		h.now = at("Mon 12:00")
		all(create(3, c.with), read())(h)
		h.reconcile(t, web)
		h.now = at(c.now)
		if d := h.reconcile(t, web); d.AsksSignals != c.asks || !d.Recheck.Equal(at(c.recheckAt)) {
			t.Errorf("%s: asks=%t until a pass at %v, want %t and %s", c.name, d.AsksSignals, d.Recheck, c.asks, c.recheckAt)
		}
	}
}

func TestWhatASignalKeepsUpKeepsItsDependencies(t *testing.T) {
	for _, reading := range []Reading{busy, unheard} {
		h := newSimulator()
		h.now = at("Mon 12:00")
		all(createNamed("db", 1, officeHours), create(3, officeHoursWith(notes{"awake-while": "builds", "after": "deployment/db"})), read())(h)
		h.reconcile(t, web)
		h.reconcile(t, refOf("db"))
		h.now = at("Mon 20:00")
		if d := h.reconcile(t, refOf("db")); d.Replicas != 1 {
			t.Errorf("before the answer, db is %s", summary(d))
		}
		read(reading)(h)
		h.reconcile(t, web)
		h.now = at("Mon 20:30")
		if d := h.reconcile(t, refOf("db")); d.Replicas != 1 || !strings.HasPrefix(d.Reason, "needed by") {
			t.Errorf("after %+v, db is %s: %s", reading, summary(d), d.Reason)
		}
	}
}

func TestOneReadingIsWrittenOnce(t *testing.T) {
	h := newSimulator()
	stop := moment{at: "Mon 20:00", do: read(busy), want: "3 awake InUse"}
	for _, m := range byDay(officeHoursWith(notes{"awake-while": "builds", "wake-for": "1s"}), stop) {
		h.play(t, m)
	}
	h.now = at("Mon 20:00:25")
	if used := h.reconcile(t, web).State.Used; !used.At.Time().Equal(at(stop.at)) {
		t.Errorf("the use is dated %v", used.At.Time())
	}
}

func TestUseBeforeAStopHasATimerForItsEvent(t *testing.T) {
	h := newSimulator()
	for _, m := range byDay(whileBuilding, moment{at: "Mon 19:59:50", do: read(busy), want: "3 awake"}) {
		h.play(t, m)
	}
	if !h.timer.Equal(at("Mon 20:00")) {
		t.Errorf("the timer is at %v, and not at the stop", h.timer)
	}
}
