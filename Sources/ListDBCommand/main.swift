import ListDBCommandLine

Program.listdb.main()
