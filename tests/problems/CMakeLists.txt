gemmsmith_test(problems USES gemmsmith_logs)
gemmsmith_fuzzer(logs gemmsmith_logs)
