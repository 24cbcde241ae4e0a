.PHONY: soak

soak: tools ## Inject 1,000 faults, and then watch a job's resources for 20 minutes.
	go test ./test/faults -v -timeout 3h -parallel 4 -run SurvivesEveryKind -trials 10 -rounds 5
	go test -tags large ./test/large -run '^$$' -benchtime 1x -timeout 3h -bench Soak
