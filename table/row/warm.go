package row

const (
	cacheLine = 64
	// warmBytes is how much of a text is warmed. The CPU fetches the rest of a long one ahead by itself.
	warmBytes = 4 * cacheLine
)

// Warm pulls rows that another core has written into this one's cache. Taken together, the waits for memory overlap.
func Warm(rows []Row) {
	for i := range rows {
		warm(rows[i].Values)
	}
}

// warm returns what means nothing, and keeps the loads alive.
//
//go:noinline
func warm(values []Value) (junk byte) {
	for i := range values {
		text := values[i].text
		for at := min(len(text), warmBytes) - 1; at >= 0; at -= cacheLine {
			junk += text[at]
		}
	}
	return junk
}
