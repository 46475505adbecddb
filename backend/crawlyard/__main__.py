from crawlyard.cli.main import main

main()
