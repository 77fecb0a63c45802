from glassdesk.cli.main import main

main()
