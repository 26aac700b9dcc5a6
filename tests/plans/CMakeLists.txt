gemmsmith_test(plans USES gemmsmith_reference)
