from agv_fleet.cli.main import main

main()
