package control

// RecordCounts sums up the records of all of a job's tasks.
type RecordCounts struct{ Read, Written, Late, Bad int64 }

// Records returns the counts of this attempt.
func (s *LeadStatus) Records() (counts RecordCounts) {
	for _, step := range s.Steps {
		for _, task := range step.Tasks {
			counts.Late += task.Late
			counts.Bad += task.Bad
			switch step.Kind {
			case "Source":
				counts.Read += task.Records
			case "Sink":
				counts.Written += task.Records
			}
		}
	}
	return counts
}
