from sarcdemo.cli.main import main

main()
