from mcmc_gui.app import main

if __name__ == "__main__":
    main(prog_name="mcmc-gui")
