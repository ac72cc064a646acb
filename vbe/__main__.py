from vbe.cli import main

main()
