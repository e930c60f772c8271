package decide

import "testing"

func TestDataThatIsOnlyInPods(t *testing.T) {
	ephemeral := change(func(in *Input) { in.HasEphemeralData = true })
	db := func(own, namespace notes) action { return all(annotateNamespace(namespace), create(3, own), ephemeral) }
	discard := notes{"discard-data": "true"}
	spared := moment{at: "Mon 12:00", do: db(nil, officeHours), want: "3 awake Skipped", says: `offhours/discard-data: "true"`}
	sleeps, wakes := moment{at: "Mon 20:00", want: "0 asleep Slept"}, moment{at: "Tue 08:00", want: "3 awake Woke"}
	begins := func(own, namespace notes) moment {
		return moment{at: "Mon 12:00", do: db(own, namespace), want: "3 awake"}
	}
	playStories(t, map[string][]moment{
		"it inherits no schedule":    {spared, {at: "Mon 20:00", do: restart, want: "3 awake Skipped"}},
		"nor on-demand":              {{at: "Mon 12:00", do: db(nil, notes{"hours": "on-demand"}), want: "3 awake Skipped"}},
		"nor a stop for its start":   {{at: "Mon 21:00", do: db(notes{"start": "07:00"}, officeHours), want: "3 awake Skipped"}},
		"nothing to inherit":         {begins(nil, nil)},
		"excluded":                   {begins(notes{"exclude": "true"}, officeHours)},
		"a stop that never comes":    {begins(notes{"stop": "never"}, officeHours)},
		"discard-data of its own":    {begins(discard, officeHours), sleeps, wakes},
		"inherited discard-data":     {begins(nil, officeHoursWith(discard)), sleeps, wakes},
		"which it can cancel":        {{at: "Mon 21:00", do: db(notes{"discard-data": "false"}, officeHoursWith(discard)), want: "3 awake Skipped"}},
		"invalid discard-data":       {{at: "Mon 21:00", do: db(nil, officeHoursWith(notes{"discard-data": "maybe"})), want: "3 awake InvalidSchedule"}},
		"hours of its own":           {begins(notes{"hours": "08:00-20:00"}, notes{"hours": "10:00-12:00"}), sleeps, wakes},
		"a lone stop gets the start": {begins(notes{"stop": "20:00"}, officeHours), sleeps, wakes},
		"a sleep of its own": {
			spared,
			{at: "Mon 13:00", do: annotate(notes{"asleep-until": "Mon 14:00"}), want: "0 asleep Slept Skipped"},
			{at: "Mon 14:00", want: "3 awake Woke Skipped"},
		},
		"a sleep of its Namespace, which is told only while it lasts": {
			begins(nil, nil),
			{at: "Mon 13:00", do: annotateNamespace(notes{"asleep-until": "Mon 14:00"}), want: "3 awake Skipped"},
			{at: "Mon 14:00", do: restart, want: "3 awake"},
		},
		"its own hours go on through a sleep of its Namespace": {
			begins(officeHours, nil),
			{at: "Mon 13:00", do: annotateNamespace(notes{"asleep-until": "Wed 14:00"}), want: "3 awake Skipped"},
			{at: "Mon 20:00", want: "0 asleep Slept Skipped"},
			{at: "Mon 21:00", do: annotateNamespace(notes{"asleep-until": ""}), want: "0 asleep"},
			wakes,
		},
		"a wake of its Namespace reaches it": {
			begins(officeHours, nil), sleeps,
			{at: "Mon 21:00", do: annotateNamespace(notes{"awake-until": "Mon 23:00"}), want: "3 awake Woke"},
		},
		"one that is already asleep wakes": {
			{at: "Mon 12:00", do: all(annotateNamespace(officeHours), create(3, nil)), want: "3 awake"}, sleeps,
			{at: "Mon 22:00", do: all(ephemeral, restart), want: "3 awake Woke Skipped"},
		},
		"discard-data at night brings a hold": {
			spared,
			{at: "Mon 21:00", do: annotate(discard), want: "3 held Held"},
			{at: "Mon 22:00", want: "0 asleep Slept"},
		},
		"and so it does under a sleep of its Namespace": {
			{at: "Mon 12:00", do: db(nil, notes{"asleep-until": "Tue 12:00"}), want: "3 awake Skipped"},
			{at: "Mon 21:00", do: annotateNamespace(discard), want: "3 held Held"},
		},
	})
}
