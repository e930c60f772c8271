# The values that the admission policy warns about: those of `keys` that match
# one of `any`, and not `unless`. The parser is generous, so each pattern names
# a mistake, and none tries to describe all that is valid.
#
# In a pattern, <begin> and <end> are the bounds of an entry, and <field> is a
# cron field without names.
- keys: [start, stop, hours, timezone, start-replicas, stop-replicas, holidays, warm-up, grace, awake-until, asleep-until, exclude, discard-data]
  message: is empty; remove it
  any: ['^\s*$']
- keys: [start, stop]
  message: needs five cron fields (minute, hour, day of month, month, day of week), or a form such as "Mon-Fri 08:00"
  any:
    - '<begin>(<field> +){1,3}<field><end>'
    - '<begin>(<field> +){4}[\w*?/,-]*[\w*?] +([\d*?]|(?i:mon|tue|wed|thu|fri|sat|sun)\b)'
- keys: [start, stop]
  message: has a minute or an hour that does not exist
  any:
    - '<begin>([6-9]\d +<field>|<field> +(2[4-9]|[3-9]\d)) +<field>'
    - '(^|[\s;])(2[5-9]|[3-9]\d):\d\d|\d:[6-9]\d'
- keys: [start, stop]
  message: is a span; write that in offhours/hours, or its beginning in offhours/start and its end in offhours/stop
  any: ['\d:\d\d-\d\d?:\d\d']
- keys: [stop]
  message: has a count, which belongs in offhours/stop-replicas
  any: ['= *\d']
- keys: [timezone]
  message: needs an IANA name such as Asia/Tokyo, or an offset such as +09:00
  any: ['(?i)^([a-z]{1,2}[sd]t|[cew]et|local)$']
- keys: [start-replicas, stop-replicas]
  message: needs a whole number up to 10000
  any: ['^(-[1-9]\d*|\d+\.\d+|[1-9]\d{5,}|[A-Za-z]+)$']
- keys: [start-replicas]
  message: needs at least 1
  any: ['^0+$']
- keys: [holidays]
  message: needs dates with the year first, such as 2027-02-01
  any: ['(^|[\s,])\d\d?/\d\d?/\d{4}']
- keys: [warm-up, grace, wake-for]
  message: needs a unit, such as 30m or 2h
  any: ['^[1-9]\d*$']
- keys: [awake-until, asleep-until]
  message: needs an instant such as 2027-01-15T23:00:00+09:00
  any: ['^[A-Za-z ]+$', '^\d+[a-z]+$']
- keys: [exclude, discard-data]
  message: needs true or false
  any: ['^[A-Za-z]+$']
  unless: '(?i)^(t|true|y|yes|on|f|false|n|no|off)$'
