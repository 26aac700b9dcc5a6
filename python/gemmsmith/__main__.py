from gemmsmith._command import main

main()
