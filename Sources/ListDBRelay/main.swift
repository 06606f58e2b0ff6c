import ListDBCommandLine

Program.relay.main()
