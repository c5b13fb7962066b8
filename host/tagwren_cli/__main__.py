from tagwren_cli.main import main

main(prog_name="tagwren")
